import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { need } from "./needs.ts";
import { scratchFolder } from "./scratch.ts";

/** A new self-signed certificate for 127.0.0.1. `path` is its file, for whoever should trust it. */
export function selfSigned() {
  need("openssl");
  const folder = scratchFolder();
  const [path, keyPath] = [join(folder, "cert.pem"), join(folder, "key.pem")];
  const request = "req -x509 -nodes -days 2 -newkey rsa:2048 -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", [...request.split(" "), "-out", path, "-keyout", keyPath], { stdio: "ignore" });
  return { path, cert: readFileSync(path, "utf8"), key: readFileSync(keyPath, "utf8") };
}
