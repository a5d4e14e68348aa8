// The least that a server of signed writes can do: check one signature and insert one row.
import { createPublicKey, verify } from "node:crypto";
import { serve } from "@hono/node-server";
import { Hono } from "hono";
import postgres from "postgres";

const sql = postgres(new URL(process.env.DATABASE_URL).href);
await sql`CREATE TABLE commits (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, project text, body bytea)`;

const keys = new Map();
const app = new Hono().post("/:project/:key", async (context) => {
  const { project, key } = context.req.param();
  const body = Buffer.from(await context.req.arrayBuffer());
  if (!keys.has(key)) keys.set(key, createPublicKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x: key } }));
  if (!verify(null, body.subarray(64), keys.get(key), body.subarray(0, 64))) return context.text("refused", 401);
  await sql`INSERT INTO commits (project, body) VALUES (${project}, ${body})`;
  return context.text("stored");
});
const serverOptions = { keepAliveTimeout: 130_000 };
serve({ fetch: app.fetch, hostname: "127.0.0.1", port: 0, serverOptions }, ({ port }) => console.log(port));
