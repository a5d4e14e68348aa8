import { build, declareTypes, install } from "./setup.mjs";

// pnpm runs `prepare` at the end of its own install.
if (!process.env.npm_config_user_agent?.startsWith("pnpm/")) await install();
await build();
await declareTypes();
