import { TEXT } from "../scene.ts";
import { type Action, type Actions, click, fill, on, type Step } from "./action.ts";

const follow = (name = ""): Step => on((page) => page.getByRole("link", { name }).first());

function onMilestone(calls: Action["calls"], ...steps: Step[]): Action {
  return { calls, at: ({ milestone = "" }) => `milestones/${encodeURIComponent(milestone)}`, steps };
}

export const planningActions: Actions = {
  "create a milestone": {
    calls: "milestones.create",
    at: "milestones",
    steps: ({ name = "" }) => [click("New milestone"), fill("Name", name), click("Create milestone")],
  },
  "edit a milestone": {
    ...onMilestone("milestones.edit"),
    steps: ({ description = TEXT }) => [click("Edit"), fill("Description", description), click("Save")],
  },
  "close a milestone": onMilestone("milestones.close", click("Close…"), click("Close milestone")),
  "reopen a milestone": onMilestone("milestones.reopen", click("Reopen")),
  "delete a milestone": onMilestone("milestones.delete", click("Delete"), click("Delete")),
  "save a view": {
    calls: "views.save",
    at: "tasks?label=bug&assign=me",
    steps: ({ name = "" }) => [click("Save view"), fill("Name", name), click("Save")],
  },
  "delete a view": {
    calls: "views.delete",
    at: "tasks",
    steps: ({ name }) => [follow(name), click(`Delete the view ${name}`)],
  },
  "rename a label": {
    calls: "labels.rename",
    at: "project/labels",
    steps: ({ label, name = "" }) => [click(`Rename ${label}`), fill("Name", name), click("Rename")],
  },
  "delete a label": {
    calls: "labels.delete",
    at: "project/labels",
    steps: ({ label }) => [click(`Delete ${label}`), click("Delete")],
  },
  archive: { calls: "projects.archive", at: "project/settings", steps: [click("Archive")] },
  unarchive: { calls: "projects.unarchive", at: "project/settings", steps: [click("Unarchive")] },
};
