import { arrangeOperations } from "./arrange.ts";
import { criteriaOperations } from "./criteria.ts";
import { dependencyOperations } from "./dependencies.ts";
import { historyOperations } from "./history.ts";

export const planningOperations = {
  ...dependencyOperations,
  ...criteriaOperations,
  ...arrangeOperations,
  ...historyOperations,
};
