// The ways to get a file into the page: a file dialog, and a drop.

export function onFileChosen(input: HTMLInputElement, open: (file: File) => void): void {
  input.addEventListener("change", () => {
    const file = input.files?.[0];
    // So that choosing the same file after a rebuild is a change too.
    input.value = "";
    if (file) open(file);
  });
}

export function onDrop(open: (file: File) => void): void {
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.add("dragging");
  });
  addEventListener("dragleave", () => document.body.classList.remove("dragging"));
  addEventListener("drop", (event) => {
    document.body.classList.remove("dragging");
    const file = event.dataTransfer?.files[0];
    if (!file) return;
    event.preventDefault();
    open(file);
  });
}
