// What a confined program may see, and the command that confines it.

export { appArmorRefusal } from "./sandbox/apparmor.ts";
export { SANDBOX_PROGRAM, sandboxArguments } from "./sandbox/command.ts";
export { credentialPaths, isCredential } from "./sandbox/credentials.ts";
export { NO_HOOKS } from "./sandbox/git.ts";
export { holds, isInside, outermost, realPaths } from "./sandbox/paths.ts";
export { type FreePort, freePort, openTunnel, type Ports, portVariables } from "./sandbox/ports.ts";
export { homeFolders, isHidden, type SandboxNeeds, type Visibility, viewOf } from "./sandbox/view.ts";
