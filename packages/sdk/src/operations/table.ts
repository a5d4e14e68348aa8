import { accountOperations } from "./account.ts";
import { attachmentOperations } from "./attachments.ts";
import { attentionOperations } from "./attention.ts";
import { milestoneOperations } from "./milestones.ts";
import { joinOperations } from "./operation.ts";
import { planningOperations } from "./planning.ts";
import { projectOperations } from "./projects.ts";
import { reviewOperations } from "./review.ts";
import { syncOperations } from "./syncing.ts";
import { taskOperations } from "./task-table.ts";
import { teamOperations } from "./team.ts";
import { viewOperations } from "./views.ts";

export const sdkOperations = joinOperations(
  taskOperations,
  planningOperations,
  milestoneOperations,
  reviewOperations,
  attentionOperations,
  attachmentOperations,
  viewOperations,
  projectOperations,
  syncOperations,
  teamOperations,
  accountOperations,
);
