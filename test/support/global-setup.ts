export { build as setup } from "../../scripts/setup.mjs";
