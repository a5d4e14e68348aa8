export { readText } from "@openmates/bridges";
