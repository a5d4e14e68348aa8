export { readText } from "@openmates/bridges/text/file";
