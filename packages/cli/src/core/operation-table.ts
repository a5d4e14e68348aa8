import { everydayOperations, type Operation, type Operations } from "@openmates/host";

let table: Partial<Operations> = everydayOperations;

/** Must come before any command beyond the everyday ones is imported. */
export async function loadAllOperations(): Promise<void> {
  table = (await import("@openmates/host/operations")).operations;
}

export async function loadInboxOperations(): Promise<void> {
  table = { ...table, ...(await import("@openmates/host/inbox-operations")).operations };
}

export function operationNamed(name: keyof Operations): Operation {
  const operation = table[name];
  if (!operation) throw new Error(`${name} is not an everyday operation`);
  return operation;
}
