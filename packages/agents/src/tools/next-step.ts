import { type NextStep, type OperationTable, readyListing, sdkOperations } from "@openmates/sdk";
import type { OfferedTool } from "./table.ts";

const OPERATIONS: OperationTable = { ...sdkOperations, "tasks.ready": readyListing };

/**
 * Words a step as a call of a tool if the agent can take it, and otherwise as something to ask the user for.
 * @param called - The tool whose call led to the step.
 * @param served - The one project that the tools reach.
 */
export function wordStep(
  step: NextStep,
  tools: Map<string, OfferedTool>,
  called: string,
  served: { id: string; name: string } | undefined,
): string {
  const { operation, input = {} } = step;
  // Some purposes are worded to run on into a command.
  const purpose = `${step.purpose},`.replace(/ with,$/, ":");
  const { project, ...fields } = input;
  const isServed = project === undefined || project === served?.name || project === served?.id;
  const wanted = operation ? OPERATIONS[operation] : tools.get(called)?.operation;
  const [name] =
    [...tools].find(([, tool]) => tool.operation === wanted && Object.keys(fields).every((key) => key in tool.shape)) ??
    [];
  const listed = (values: object): string =>
    Object.keys(values).length > 0
      ? ` with ${JSON.stringify(values, (_, value) => (value === null ? "…" : value))}`
      : "";
  if (name && isServed) return `${purpose} call ${name}${operation ? "" : " again"}${listed(fields)}.`;
  return `${purpose} ask the user to ${operation ? `run ${operation}` : "do this"}${listed(input)}. You have no tool for it.`;
}
