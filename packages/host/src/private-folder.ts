export { PrivateFolder } from "@openmates/agents/drivers/private-folder";
