export { PrivateFolder } from "@openmates/agents/system";
