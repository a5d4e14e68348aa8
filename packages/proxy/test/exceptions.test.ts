import { expect, test } from "vitest";
import { proxyFor } from "../src/index.ts";

test.each([
  ["*", "https://localhost", true],
  ["other, LOCALHOST", "https://localhost", true],
  [".localhost", "https://relay.localhost", true],
  ["*.localhost", "https://relay.localhost", true],
  ["host", "https://localhost", false],
  ["localhost:443", "https://localhost", true],
  ["localhost:443", "https://localhost:8443", false],
  ["127.0.0.0/8", "https://127.0.0.1", true],
  ["127.1.0.0/16,127.0.0.0/99,::1/128,/8", "https://127.0.0.1", false],
  ["127.0.0.0/8", "https://localhost", false],
  ["::1", "https://[::1]", true],
  ["[::1]:8443", "https://[::1]:8443", true],
])("NO_PROXY=%s excepts %s: %s", (NO_PROXY, address, excepted) => {
  expect(proxyFor({ HTTPS_PROXY: "http://127.0.0.1:1", NO_PROXY }, address) === undefined).toBe(excepted);
});

test("a proxy that cannot be used is no bar to an address that goes without it", () => {
  expect(proxyFor({ HTTPS_PROXY: "socks5://127.0.0.1:1", NO_PROXY: "localhost" }, "https://localhost")).toBeUndefined();
});
