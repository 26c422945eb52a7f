// Stores a message and prints a briefing. docs/reference/typescript-sdk.md says how to install the SDK.
import { Client } from "peerage";

const client = new Client();
const ada = client.peer("ada");
const written = await client.session("monday").addMessages(ada.message("I'm allergic to peanuts."));
await client.waitForMemory(written);
console.log((await ada.brief("Book somewhere for dinner")).text);
