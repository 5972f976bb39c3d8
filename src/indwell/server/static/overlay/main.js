// The face-only page watches the conversation, unless the desktop overlay asks it to take part.

const options = new URLSearchParams(location.search);
const { start } = await import(options.has("talk") ? "./talking.js" : "./watching.js");
await start(options);
