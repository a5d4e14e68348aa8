import { hostname } from "node:os";
import type { Settings } from "@openmates/automation/computer/settings";

export const computerName = (settings: Settings): string => settings.name ?? hostname();
