// Starts the page.
import "@fontsource-variable/inter";
import "@fontsource-variable/jetbrains-mono";
import "./theme.css";
import "./controls.css";
import "./lists.css";
import "./pages.css";

import { mount } from "svelte";

import App from "./App.svelte";
import { lately } from "./state/changes.svelte";
import { damage } from "./state/damage.svelte";
import { geometry } from "./state/geometry.svelte";
import { library } from "./state/library.svelte";

// The engine answers these while the page is being built.
void Promise.all([library.begin(), damage.reloadLosses(), lately.reload()]);

// The widths come first, so that the panes do not jump.
void geometry.load().finally(() => mount(App, { target: document.body }));
