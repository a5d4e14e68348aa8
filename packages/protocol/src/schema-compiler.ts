// A module of its own, so that the bundler keeps the compiler out of every command's start.
export { compile } from "zod/mini";
