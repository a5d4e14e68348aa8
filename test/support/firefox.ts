import dns from "node:dns";
import { once } from "node:events";
import { createServer } from "node:net";
// Later releases of playwright-core send a BiDi command that Firefox ESR 153 does not know.
import { firefox } from "playwright-for-firefox";
import { vi } from "vitest";
import { lacks } from "./needs.ts";
import { findProgram } from "./programs.ts";
import { atEnd, scratchFolder } from "./scratch.ts";

const executablePath = findProgram("firefox-esr");

export const lacksFirefox = () => lacks("firefox-esr", !!executablePath);

/** The system's Firefox, over WebDriver BiDi, able to reach only loopback. It is closed when the test file ends. */
export async function launchFirefox() {
  // All else goes to a proxy that hangs up. Behind a SOCKS proxy that resolves names, Firefox looks up none itself.
  const proxy = createServer((socket) => socket.destroy()).listen(0, "127.0.0.1");
  await once(proxy, "listening");
  atEnd(() => void proxy.close());
  // Playwright looks up localhost to connect, which goes to the name server where the hosts file has no IPv6 line.
  const lookup = vi.spyOn(dns.promises, "lookup").mockResolvedValue([{ address: "127.0.0.1", family: 4 }]);
  const browser = await firefox.launch({
    channel: "moz-firefox",
    executablePath,
    env: { PATH: process.env.PATH, HOME: scratchFolder() },
    firefoxUserPrefs: {
      "network.proxy.type": 1,
      "network.proxy.socks": "127.0.0.1",
      "network.proxy.socks_port": proxy.address().port,
      "network.proxy.socks_remote_dns": true,
      "network.proxy.socks5_remote_dns": true,
      "network.proxy.failover_direct": false,
      "network.proxy.allow_bypass": false,
      "network.trr.mode": 5,
      "network.captive-portal-service.enabled": false,
    },
  });
  lookup.mockRestore();
  atEnd(() => browser.close());
  return browser;
}
