import { svelte } from "@sveltejs/vite-plugin-svelte";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [svelte()],
  // The content security policy allows fonts only as files.
  build: { assetsInlineLimit: 0, reportCompressedSize: false },
  logLevel: "warn",
});
