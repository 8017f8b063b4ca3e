// Every page works without this. It follows a log, tells how a change goes, and numbers an editor's lines.
"use strict";

// poll asks again and again while the page is in view, for as long as each asks for more.
async function poll(address, pause, each, lost) {
	for (let more = true; more; ) {
		await new Promise((resume) => setTimeout(resume, pause));
		if (document.hidden || !address()) continue;
		try {
			const response = await fetch(address());
			if (response.redirected) return location.reload(); // the session has ended
			const answer = await response.json();
			if (answer.fault) lost(answer.fault);
			else more = each(answer);
		} catch {
			lost("The server does not answer. Still trying.");
		}
	}
}

function element(name, ...content) {
	const made = document.createElement(name);
	made.append(...content); // a string stays text
	return made;
}

function followProgress(card) {
	const status = card.querySelector("[role=status]");
	poll(() => card.dataset.progress, 700, ({ busy, doing }) => {
		if (doing) status.textContent = doing;
		if (busy) return true;
		// Loading anew would lose what is being typed.
		if (document.querySelector("textarea")) card.remove();
		else location.reload();
	}, (fault) => (status.textContent = fault));
}

function followLog(log) {
	const keptLines = 2000;
	const status = document.getElementById("following");
	const pause = document.getElementById("pause");
	let paused = false;
	const show = () => {
		status.textContent = paused ? "Paused" : "Live";
		pause.textContent = paused ? "Go on" : "Pause";
	};
	pause.hidden = false;
	pause.addEventListener("click", () => {
		paused = !paused;
		show();
	});
	show();
	log.scrollTop = log.scrollHeight;
	poll(() => !paused && `${log.dataset.lines}&after=${encodeURIComponent(log.dataset.next)}`, 1500, ({ lines, next, skipped }) => {
		const atEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 8;
		if (skipped) log.append(element("span", element("b", "Some lines may be left out here: they came too fast.")));
		for (const { time, from, text } of lines) {
			log.append(element("span", element("time", time), " ", element("b", from), " ", element("bdi", text)));
			document.getElementById("silent")?.remove();
		}
		while (log.childElementCount > keptLines) log.firstElementChild.remove();
		if (atEnd) log.scrollTop = log.scrollHeight;
		log.dataset.next = next;
		show();
		return true;
	}, (fault) => (status.textContent = fault));
}

function numberLines(text) {
	text.addEventListener("input", () => {
		while (text.rows <= text.value.split("\n").length) text.previousElementSibling.append(`${++text.rows}\n`);
	});
}

document.querySelectorAll("[data-progress]").forEach(followProgress);
document.querySelectorAll("[data-lines]").forEach(followLog);
document.querySelectorAll(".editor textarea").forEach(numberLines);
