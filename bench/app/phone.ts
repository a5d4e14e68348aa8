import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { serve } from "@hono/node-server";
import { serveStatic } from "@hono/node-server/serve-static";
import { Hono } from "hono";
import type { BrowserContext } from "playwright-core";
import { CHROMIUM } from "../chromium.ts";
import type { Scene } from "../every/scene.ts";
import { scratchFolder } from "../harness.ts";

const VIEWPORT = { width: 375, height: 740 };

export interface Phone {
  context: BrowserContext;
  /** The address of a screen of the project, or with none of the home screen. */
  addressOf(screen?: string): string;
}

async function serveApp(scene: Scene): Promise<string> {
  const { fetch } = new Hono().use(serveStatic({ root: "dist/app" }));
  const server = serve({ fetch, hostname: "127.0.0.1", port: 0 });
  await once(server, "listening");
  scene.atEnd(() => void server.close());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
}

/** The built app at a phone's width, in the scene's project. Its profile is on disk, as IndexedDB otherwise is not. */
export async function joinedPhone(scene: Scene): Promise<Phone> {
  const { chromium } = await import("playwright-core");
  const [url, client] = [await serveApp(scene), await scene.owner.client()];
  const context = await chromium.launchPersistentContext(scratchFolder(), { ...CHROMIUM, viewport: VIEWPORT });
  scene.atEnd(() => context.close());
  context.setDefaultTimeout(300_000);
  const page = await context.newPage();
  await client.projects.settings({ appUrl: url });
  const { link, invite_id } = await client.projects.invite({ role: "member" });
  await page.goto(link as string);
  await page.getByLabel("Your name").fill("Phone");
  await page.getByRole("button", { name: "Join" }).click();
  await client.projects.invites({ waitFor: invite_id });
  const { project } = await client.whoami();
  const addressOf = (screen?: string): string => `${url}#/${screen ? `${project.project_id}/${screen}` : ""}`;
  await page.locator(".workspace").waitFor();
  await page.goto(addressOf("tasks"));
  await page.locator("[data-task]").first().waitFor();
  await page.evaluate(() => navigator.serviceWorker.ready.then(() => {}));
  await page.close();
  return { context, addressOf };
}
