import { criteriaOperations } from "./criteria.ts";
import { dependencyOperations } from "./dependencies.ts";
import { findOperations } from "./find-tasks.ts";

export const planningOperations = {
  ...findOperations,
  ...dependencyOperations,
  ...criteriaOperations,
};
