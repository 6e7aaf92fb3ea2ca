import "@fontsource-variable/inter";
import "@fontsource-variable/jetbrains-mono";
import "./theme.css";
import "./controls.css";

import { mount } from "svelte";

import App from "./App.svelte";

mount(App, { target: document.body });
