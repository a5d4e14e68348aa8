// Reads agents' own configuration. It loads the JSON and TOML parsers.

export { registeredServer } from "./setup/plan.ts";
