import { openClient } from "openmates-tasks/browser";

const { connect, add } = document.forms;

function say({ message }) {
  document.querySelector("[role=status]").textContent = message;
}

async function show(client) {
  const { tasks } = await client.tasks.list();
  // Any member can write a title, so it goes in as text and never as HTML.
  const item = (task) => Object.assign(document.createElement("li"), { textContent: task.title });
  document.querySelector("ul").replaceChildren(...tasks.map(item));
}

async function start(relay) {
  const client = await openClient({ relay, onNotice: say });
  const changes = client.watch();
  await changes.ready;
  connect.hidden = true;
  add.hidden = false;
  add.onsubmit = (event) => {
    event.preventDefault();
    const { title } = Object.fromEntries(new FormData(add));
    add.reset();
    client.tasks
      .create({ title })
      .then(() => show(client))
      .catch(say);
  };
  await show(client);
  for await (const _change of changes) await show(client);
}

connect.onsubmit = (event) => {
  event.preventDefault();
  start(Object.fromEntries(new FormData(connect))).catch(say);
};
