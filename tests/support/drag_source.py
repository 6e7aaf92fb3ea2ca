"""A small window that offers the files named on its command line to whatever it is dragged onto."""

import pathlib
import sys

import gi

gi.require_version("Gdk", "3.0")
gi.require_version("Gtk", "3.0")
from gi.repository import Gdk, Gtk  # noqa: E402 (the versions have to be chosen first)

uris = [pathlib.Path(path).as_uri() for path in sys.argv[1:]]
button = Gtk.Button(label="Files")
button.drag_source_set(Gdk.ModifierType.BUTTON1_MASK, [], Gdk.DragAction.COPY)
button.drag_source_add_uri_targets()
button.connect("drag-data-get", lambda _button, _context, data, *_: data.set_uris(uris))
window = Gtk.Window(title="Drag source", child=button, decorated=False, default_width=60, default_height=60)
window.set_keep_above(True)
window.move(0, 0)
window.show_all()
Gtk.main()
