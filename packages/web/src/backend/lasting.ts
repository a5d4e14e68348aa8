import type { Operation, OperationTable } from "@openmates/sdk";

/** They may run OpenMates, whose work a reload must not undo. */
const LASTING = ["chats.send", "tasks.reorder", "tasks.start"];

/** A call ends when its page goes. In the table that this returns, the lasting ones end only with `closing`. */
export function outlastingPages(operations: OperationTable, closing: AbortSignal): OperationTable {
  const lasting = LASTING.filter((name) => name in operations).map((name): [string, Operation] => {
    const operation = operations[name] as Operation;
    return [name, { ...operation, run: (input, context) => operation.run(input, { ...context, signal: closing }) }];
  });
  return { ...operations, ...Object.fromEntries(lasting) };
}
