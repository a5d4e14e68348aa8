import * as z from "zod/mini";
import type { AttachmentContent } from "../attachments/download.ts";
import { type AttachmentList, taskFiles } from "../blobs/files.ts";
import { about, optional, taskId } from "../input/fields.ts";
import { operation } from "./operation.ts";
import { readsTask } from "./read-tasks.ts";

export const attachmentOperations = {
  "tasks.attachments.list": readsTask(
    "List the files on a task's comments, oldest first",
    async (view, { id }): Promise<AttachmentList> => ({
      attachments: (await taskFiles(view, id)).map(({ attachment }) => attachment),
    }),
  ),
  "tasks.attachments.get": operation({
    description: "Download a file from a task",
    access: "read",
    args: ["id", "name"],
    input: () => ({
      id: taskId(),
      name: about(z.string(), "The file's name"),
      output: optional(z.string(), "The file to write, or the folder to save it in"),
      entry: optional(z.string(), "The comment that it came with, if several files have that name"),
    }),
    run: async (input, context): Promise<AttachmentContent> =>
      (await import("../attachments/download.ts")).getAttachment(input, context),
  }),
};
