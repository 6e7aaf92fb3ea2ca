"""Stands in for a desktop's panel: the tray's host, the notifications and the file manager.

It reads one request from each line of standard input, and answers with one line of JSON.
"""

import json
import sys

import dbus
import dbus.lowlevel
import dbus.service
from dbus.mainloop.glib import DBusGMainLoop
from gi.repository import GLib

WATCHER = "org.kde.StatusNotifierWatcher"
NOTIFICATIONS = "org.freedesktop.Notifications"
FILE_MANAGER = "org.freedesktop.FileManager1"

DBusGMainLoop(set_as_default=True)
bus = dbus.SessionBus()
items = []
seen = {"notifications": [], "revealed": []}


class Panel(dbus.service.FallbackObject):
    @dbus.service.method(WATCHER, "s", sender_keyword="sender")
    def RegisterStatusNotifierItem(self, item, sender):
        items.append((sender, item) if item.startswith("/") else (item, "/StatusNotifierItem"))

    @dbus.service.method(dbus.PROPERTIES_IFACE, "ss", "v")
    def Get(self, interface, name):
        return self.GetAll(interface)[name]

    @dbus.service.method(dbus.PROPERTIES_IFACE, "s", "a{sv}")
    def GetAll(self, interface):
        return {"IsStatusNotifierHostRegistered": True, "ProtocolVersion": 0}

    @dbus.service.method(NOTIFICATIONS, "susssasa{sv}i", "u")
    def Notify(self, app, replaces, icon, summary, body, actions, hints, timeout):
        seen["notifications"].append(summary)
        return len(seen["notifications"])

    @dbus.service.method(FILE_MANAGER, "ass")
    def ShowItems(self, uris, startup):
        seen["revealed"].extend(uris)


def menu():
    owner, path = items[-1]
    item = bus.get_object(owner, path, introspect=False)
    path = item.Get("org.kde.StatusNotifierItem", "Menu", dbus_interface=dbus.PROPERTIES_IFACE)
    return dbus.Interface(bus.get_object(owner, path, introspect=False), "com.canonical.dbusmenu")


def labelled(children):
    return [
        # A panel draws two underscores as one, and a lone one as a shortcut mark.
        {"id": id, "label": "_".join(part.replace("_", "") for part in facts["label"].split("__")),
         "items": labelled(inside)}
        for id, facts, inside in children
        if facts.get("type") != "separator"
    ]


def answer(request):
    if request == "menu":
        return labelled(menu().GetLayout(0, -1, [], signature="iias")[1][2])
    if request == "click the notification":
        click = dbus.lowlevel.SignalMessage("/org/freedesktop/Notifications", NOTIFICATIONS, "ActionInvoked")
        click.append(len(seen["notifications"]), "default", signature="us")
        return bus.send_message(click) and None
    if request.isdigit():
        return menu().Event(int(request), "clicked", 0, 0, signature="isvu")
    return seen[request]


def on_line(*_):
    try:
        reply = {"value": answer(sys.stdin.readline().strip())}
    except (dbus.DBusException, LookupError) as error:
        reply = {"error": repr(error)}
    print(json.dumps(reply), flush=True)
    return True


names = [dbus.service.BusName(name, bus) for name in (WATCHER, NOTIFICATIONS, FILE_MANAGER)]
panel = Panel(bus, "/")
GLib.io_add_watch(sys.stdin, GLib.IO_IN, on_line)
GLib.MainLoop().run()
