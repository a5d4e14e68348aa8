import { closeSync, constants, lstatSync, openSync, readSync } from "node:fs";
import { join } from "node:path";
import { isCredential } from "@openmates/agents/sandbox";

const CODE =
  /\.([cm]?[jt]sx?|vue|svelte|py|rb|php|pl|lua|go|rs|zig|java|kts?|scala|groovy|gradle|swift|dart|[ch](pp|xx)?|cc|mm?|[cf]s|exs?|erl|hs|ml|clj|r|sql|(ba|z)?sh|ps1|bat|cmd|html?|s?css|md)$/i;
const SETTINGS = /(\.(json|ya?ml|toml|ini|cfg|xml|svg|tf|mk|cmake|txt|lock)|(^|\/)(Makefile|Dockerfile|\.git\w+))$/i;
const TEMPLATE = /\.(example|sample|template|dist)$/i;
/** As a key file has it, or a cloud's JSON. */
const PRIVATE_KEY = /(^|": ?")-----BEGIN [A-Z ]*PRIVATE KEY/m;
const OPENING_BYTES = 8192;

export const isSourceName = (path: string): boolean => CODE.test(path) || SETTINGS.test(path);

export const isTemplateName = (path: string): boolean => TEMPLATE.test(path);

function opening(path: string): string {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isFile()) return "";
  const file = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const bytes = Buffer.alloc(OPENING_BYTES);
    return bytes.toString("latin1", 0, readSync(file, bytes));
  } finally {
    closeSync(file);
  }
}

/** Code in a folder called `credentials` is not one, and neither is `.env.example`. */
export function looksLikeCredential(root: string, path: string): boolean {
  if (CODE.test(path)) return false;
  return (!isTemplateName(path) && isCredential(root, path)) || PRIVATE_KEY.test(opening(join(root, path)));
}
