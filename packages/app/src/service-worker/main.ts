// Bundled into one file, because a service worker cannot `import()`.
import "./offline.ts";
import "./push.ts";
