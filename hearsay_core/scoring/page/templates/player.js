// One player for the page. A channel's sound may hold only parts of its recording, end to end, so
// every time that the reader sees or picks is converted to and from the recording's own clock.
(() => {
  const player = document.getElementById("player");
  const positions = new WeakMap();
  let channel = null;
  let stopAt = Infinity;
  let seekTo = null;

  const partsOf = (one) => JSON.parse(one.dataset.parts);
  const lengthOf = (one) => Number(one.closest(".sheet").dataset.seconds);
  const isPlaying = (one) => one === channel && !player.paused;

  function clock(seconds) {
    const tenths = Math.round(seconds * 10);
    return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
  }

  function inRecording(time) {
    const parts = partsOf(channel);
    for (const [start, end] of parts) {
      if (time < end - start) return start + time;
      time -= end - start;
    }
    return parts.at(-1)[1];
  }

  // A time that the page does not hold gives the start of the next part, or else of the last.
  function inSound(time) {
    const parts = partsOf(channel);
    const next = parts.findIndex(([, end]) => time < end);
    const place = next < 0 ? parts.length - 1 : next;
    const before = parts.slice(0, place).reduce((sum, [start, end]) => sum + end - start, 0);
    return before + (next < 0 ? 0 : Math.max(0, time - parts[place][0]));
  }

  function show(one, time) {
    positions.set(one, time);
    const cursor = one.querySelector(".cursor");
    cursor.hidden = false;
    cursor.style.left = `${(100 * time) / lengthOf(one)}%`;
    one.querySelector(".clock").textContent = clock(time);
    one.querySelector(".plot").setAttribute("aria-valuenow", time.toFixed(1));
    one.querySelector(".plot").setAttribute("aria-valuetext", clock(time));
  }

  // Firefox drops a seek that comes before the sound has loaded that far, and plays from the start.
  function seek() {
    const ranges = player.seekable;
    if (seekTo === null || !ranges.length || ranges.end(ranges.length - 1) < seekTo) return;
    [player.currentTime, seekTo] = [seekTo, null];
  }

  function play(one, time, end = Infinity) {
    if (one !== channel) {
      if (channel) channel.querySelector(".play").textContent = "Play";
      channel = one;
      player.src = one.dataset.sound;
    }
    const wanted = Math.max(0, Math.min(time, lengthOf(one) - 0.1));
    const reached = inRecording(inSound(wanted));
    one.querySelector(".notice").textContent =
      Math.abs(reached - wanted) < 0.2
        ? ""
        : `${clock(wanted)} is not in this page. Playing from ${clock(reached)}.`;
    stopAt = end;
    seekTo = inSound(wanted);
    seek();
    show(one, reached);
    player.play().catch((error) => {
      // A later click interrupts a start that is still under way.
      if (error.name === "AbortError") return;
      one.querySelector(".notice").textContent = "This browser cannot play the sound.";
    });
  }

  function toggle(one) {
    if (isPlaying(one)) return player.pause();
    const time = positions.get(one) ?? partsOf(one)[0][0];
    play(one, time < partsOf(one).at(-1)[1] - 0.1 ? time : partsOf(one)[0][0]);
  }

  function follow() {
    channel.querySelector(".play").textContent = player.paused ? "Play" : "Pause";
    if (player.readyState === 0 || seekTo !== null) return;
    const time = inRecording(player.currentTime);
    show(channel, time);
    if (time >= stopAt) player.pause();
  }

  document.addEventListener("click", (event) => {
    const one = event.target.closest(".channel");
    const plot = event.target.closest(".plot");
    const passage = event.target.closest("[data-start]");
    if (plot) {
      const box = plot.getBoundingClientRect();
      play(one, ((event.clientX - box.left) / box.width) * lengthOf(one));
    } else if (passage) {
      play(one, Number(passage.dataset.start), Number(passage.dataset.end));
    } else if (event.target.closest(".play")) {
      toggle(one);
    }
  });

  document.addEventListener("keydown", (event) => {
    if (!event.target.matches(".plot") || event.altKey || event.ctrlKey || event.metaKey) return;
    const one = event.target.closest(".channel");
    const [now, step] = [positions.get(one) ?? 0, Math.min(5, lengthOf(one) / 4)];
    const action = {
      " ": () => toggle(one),
      Enter: () => toggle(one),
      Home: () => play(one, 0),
      End: () => play(one, lengthOf(one) - step),
      ArrowLeft: () => play(one, now - step),
      ArrowRight: () => play(one, now + step),
    }[event.key];
    if (action) {
      event.preventDefault();
      action();
    }
  });

  for (const name of ["loadedmetadata", "progress", "canplay", "timeupdate"]) player.addEventListener(name, seek);
  for (const name of ["timeupdate", "play", "pause"]) player.addEventListener(name, follow);
  addEventListener("hashchange", () => player.pause());
})();
