import { expect } from "vitest";
import { start } from "./cli.ts";
import { freePort } from "./free-port.ts";
import { lacks } from "./needs.ts";
import { findProgram } from "./programs.ts";
import { scratchFolder } from "./scratch.ts";

const WAIT_MS = 60_000;
const [driver, xvfb] = ["WebKitWebDriver", "Xvfb"].map((name) => findProgram(name));

export const lacksWebKit = () => lacks("webkit2gtk-driver and xvfb", !!driver && !!xvfb);

/** The system's WebKit, over WebDriver, because Playwright drives only its own build. Call `close` when done. */
export async function launchWebKit() {
  const env = { PATH: process.env.PATH, HOME: scratchFolder() };
  const screen = start(xvfb, ["-displayfd", "1", "-nolisten", "tcp"], { env });
  const [, display] = await screen.printed(/(\d+)\n/);
  const port = await freePort();
  const server = start(driver, [`--port=${port}`], { env: { ...env, DISPLAY: `:${display}` } });

  async function send(method, path, body = undefined) {
    const response = await fetch(`http://127.0.0.1:${port}${path}`, { method, body: body && JSON.stringify(body) });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`${path} ${JSON.stringify(body)}: ${value.error} ${value.message}`);
    return value;
  }
  await expect.poll(() => send("GET", "/status"), { timeout: WAIT_MS }).toBeTruthy();
  const capabilities = { alwaysMatch: { timeouts: { implicit: WAIT_MS } } };
  const session = `/session/${(await send("POST", "/session", { capabilities })).sessionId}`;
  const post = (path, body = {}) => send("POST", session + path, body);
  /** Waits for an element. */
  const find = async (xpath) => Object.values(await post("/element", { using: "xpath", value: xpath }))[0];

  return {
    find,
    goto: (url) => post("/url", { url }),
    reload: () => post("/refresh"),
    evaluate: (script) => post("/execute/sync", { script, args: [] }),
    click: async (xpath) => post(`/element/${await find(xpath)}/click`),
    type: async (xpath, text) => post(`/element/${await find(xpath)}/value`, { text }),
    async close() {
      await send("DELETE", session);
      server.child.kill();
      // It removes its socket only if it is asked to stop.
      await screen.stop();
    },
  };
}
