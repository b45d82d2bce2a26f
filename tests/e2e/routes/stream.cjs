// Streams a reply with the official client, which takes its key from ANTHROPIC_API_KEY.
const Anthropic = require("/usr/local/lib/node_modules/@anthropic-ai/sdk");

const baseURL = "https://api.example.com";
new Anthropic({ baseURL, maxRetries: 0 }).messages
	.stream({ model: "test", max_tokens: 10, messages: [{ role: "user", content: "Hello" }] })
	.on("text", (text) => {
		process.stdout.write(text);
		fetch(`${baseURL}/v1/release`);
	})
	.done();
