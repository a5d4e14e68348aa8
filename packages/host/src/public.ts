export { hasCode, OpenMatesError } from "@openmates/sdk";
