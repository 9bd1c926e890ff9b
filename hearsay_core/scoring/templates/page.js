for (const audio of document.querySelectorAll("audio")) {
  const section = audio.closest("section");
  const plots = section.querySelector(".plots");
  const cursor = section.querySelector(".cursor");
  const seconds = Number(section.dataset.seconds);
  const start = Number(audio.dataset.start);
  const end = Number(audio.dataset.end);

  plots.addEventListener("click", (event) => {
    const box = plots.getBoundingClientRect();
    const time = ((event.clientX - box.left) / box.width) * seconds;
    if (time < start || time > end) return;
    audio.currentTime = time - start;
    audio.play().catch(() => {}); // A pause before it starts rejects the promise.
  });
  audio.addEventListener("timeupdate", () => {
    cursor.hidden = false;
    cursor.style.left = `${Math.min(100, (100 * (start + audio.currentTime)) / seconds)}%`;
  });
  audio.addEventListener("play", () => {
    for (const other of document.querySelectorAll("audio")) if (other !== audio) other.pause();
  });
}
