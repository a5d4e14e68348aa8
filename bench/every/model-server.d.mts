export function startModelServer(): Promise<{ url: string; close(): Promise<void> }>;
