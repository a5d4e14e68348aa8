import type { Attachment } from "@openmates/sdk";
import { Paperclip } from "lucide-preact";
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { fetchFile } from "../data/files.ts";
import { showError } from "../data/toasts.ts";
import { bytes } from "../ui/format.ts";
import { Button } from "../ui/parts.tsx";

/** Not SVG, which can hold script. */
const PICTURE = /\.(png|jpe?g|gif|webp)$/i;
const LARGEST_PREVIEW = 5_000_000;
const DOWNLOAD_START_MS = 60_000;

async function save(task: string, file: Attachment): Promise<void> {
  const href = URL.createObjectURL(await fetchFile(task, file));
  Object.assign(document.createElement("a"), { href, download: file.name }).click();
  setTimeout(URL.revokeObjectURL, DOWNLOAD_START_MS, href);
}

function Preview({ task, file }: { task: string; file: Attachment }): JSX.Element | null {
  const [source, setSource] = useState<string>();
  useEffect(() => {
    // The button beside it says why, if the file cannot be had.
    const made = fetchFile(task, file).then(URL.createObjectURL, () => undefined);
    void made.then(setSource);
    return () => void made.then((url) => url && URL.revokeObjectURL(url));
  }, []);
  return source ? <img class="preview" src={source} alt={file.name} onError={() => setSource(undefined)} /> : null;
}

export function Files({ task, files }: { task: string; files: Attachment[] }): JSX.Element {
  const pictures = files.filter(({ name, size }) => PICTURE.test(name) && size <= LARGEST_PREVIEW);
  return (
    <>
      {pictures.map((file) => (
        <Preview key={file.name} task={task} file={file} />
      ))}
      <div class="row wrap">
        {files.map((file) => (
          <Button key={file.name} class="small" icon={Paperclip} onClick={() => save(task, file).catch(showError)}>
            <span class="clip">{file.name}</span> <span class="muted">{bytes(file.size)}</span>
          </Button>
        ))}
      </div>
    </>
  );
}
