import { LIMITS } from "@openmates/protocol";
import * as z from "zod/mini";
import { about, shortText } from "../input/fields.ts";
import { filterFields, orderFields, searchField } from "../tasks/filter-fields.ts";
import type { LabelChange, LabelList } from "../tasks/labels.ts";
import type { SavedView, ViewList, ViewSaved } from "../tasks/views.ts";
import { operation } from "./operation.ts";

const views = () => import("../tasks/views.ts");
const labels = () => import("../tasks/labels.ts");
const label = (description: string) => about(shortText("label", LIMITS.labelCharacters), description);

export const viewOperations = {
  "views.save": operation({
    description: "Keep filters under a name, for the whole project",
    args: ["name"],
    input() {
      const { view: _, ...filters } = filterFields();
      const name = about(shortText("view's name", 100), "Its name. A view that has it already is replaced");
      return { name, ...filters, search: searchField(), ...orderFields() };
    },
    run: async ({ name, project: _, ...filter }, { project }): Promise<ViewSaved> =>
      (await views()).saveView(await project(), name.trim(), filter),
  }),
  "views.list": operation({
    description: "List the project's saved views",
    access: "read",
    run: async (_, { project }): Promise<ViewList> => (await project()).read((await views()).listViews),
  }),
  "views.delete": operation({
    description: "Delete a saved view",
    args: ["name"],
    input: () => ({ name: about(z.string(), "Its name") }),
    run: async ({ name }, { project }): Promise<SavedView> => (await views()).deleteView(await project(), name),
  }),
  "labels.list": operation({
    description: "List the labels in use, and how many tasks have each",
    access: "read",
    run: async (_, { project }): Promise<LabelList> => (await labels()).listLabels(await project()),
  }),
  "labels.rename": operation({
    description: "Rename a label on every task and in every view",
    args: ["label", "name"],
    input: () => ({ label: label("The label"), name: label("Its new name. If that is in use, the two become one") }),
    run: async ({ label, name }, context): Promise<LabelChange> =>
      (await labels()).changeLabel(context, label, name.trim()),
  }),
  "labels.delete": operation({
    description: "Take a label off every task",
    args: ["label"],
    input: () => ({ label: label("The label") }),
    run: async ({ label }, context): Promise<LabelChange> => (await labels()).changeLabel(context, label, null),
  }),
};
