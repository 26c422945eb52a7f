"""Two workspaces whose every private part holds a word of its own, and the keys to try on them."""

from dataclasses import dataclass, field

from tests.harness.keys import signed

# In the first workspace, ada and bob share `ours`; bob spoke there before she joined.
BOB_ALONE = "zanzibar"
BOB_BEFORE_ADA = "kumquat"
BOB_METADATA = "marmalade"
ADA_ELSEWHERE = "theremin"
FOREIGN = "xylophone"
SHARED = "lighthouse"
QUERY = "What do I keep, love, play or collect?"

HIDDEN_FROM = {
    "workspace": {FOREIGN},
    "peer": {FOREIGN, BOB_ALONE, BOB_BEFORE_ADA, BOB_METADATA},
    "session": {FOREIGN, BOB_ALONE, BOB_METADATA, ADA_ELSEWHERE},
    "peer and session": {FOREIGN, BOB_ALONE, BOB_BEFORE_ADA, BOB_METADATA, ADA_ELSEWHERE},
}


def keys_for(workspace):
    """Signed directly, so that they outlive a call that erases what they are for."""
    return {
        "workspace": signed(w=workspace),
        "peer": signed(w=workspace, p="ada"),
        "session": signed(w=workspace, s="ours"),
        "peer and session": signed(w=workspace, p="ada", s="ours"),
    }


@dataclass
class World:
    home: object
    abroad: object
    # For each kind of id: first one that the narrow keys may use, then those of others.
    ids: dict = field(default_factory=dict)

    @classmethod
    async def build(cls, stack):
        home, abroad = stack.api(key=signed(ad=True)), stack.api(key=signed(ad=True))
        await home.EnsurePeer(peer_id="bob", metadata_json=f'{{"likes": "{BOB_METADATA}"}}')
        await home.EnsureSession(session_id="theirs", scope_ids=["everything"])
        alone = await home.say("theirs", "bob", f"I keep a boat in {BOB_ALONE}.")
        await home.SetCard(observer_id="bob", lines=[f"Sails from {BOB_ALONE}"])
        before = await home.say("ours", "bob", f"I love {BOB_BEFORE_ADA} jam.")
        await home.ChangeMembers(session_id="ours", join={"ada": {"observe_others": True}})
        shared = await home.say("ours", "ada", f"I keep a {SHARED}.")
        await home.say("hers", "ada", f"I play the {ADA_ELSEWHERE}.")
        foreign = await abroad.say("ours", "ada", f"I collect {FOREIGN} records.")
        await abroad.say("theirs", "bob", f"I love the {FOREIGN}.")
        await home.settle()
        await abroad.settle()
        beliefs = await home.beliefs("ada") + await home.beliefs("bob")
        ids = {
            "workspace": [home.workspace, abroad.workspace],
            "peer": ["ada", "bob"],
            "session": ["ours", "theirs", "hers"],
            "scope": ["everything"],
            "message": [said.messages[0].id for said in (shared, before, alone, foreign)],
            "conclusion": [belief.id for belief in beliefs + await abroad.beliefs("ada")],
        }
        return cls(home, abroad, ids)

    async def others_state(self, kind):
        """What no call with a key of this kind may change."""
        reads = [self.abroad.ListMessages(session_id="ours"), self.abroad.ListConclusions()]
        reads += [self.abroad.ListPeers(), self.abroad.ListSessions(), self.abroad.GetWorkspace()]
        if kind != "workspace":
            home = self.home
            reads += [home.GetWorkspace(), home.GetPeer(peer_id="bob"), home.ListScopes()]
            for session in ("theirs", "hers", *(["ours"] if "peer" in kind else [])):
                reads += [
                    home.ListMessages(session_id=session),
                    home.ListMembers(session_id=session),
                ]
                reads += [home.GetSession(session_id=session)]
            reads += [home.ListScopeSessions(scope_id="everything")]
            if "peer" in kind:
                reads += [home.GetCard(observer_id="bob"), home.ListConclusions(observer_id="bob")]
        state = [await read for read in reads]
        for member in (m for reply in state for m in getattr(reply, "members", ())):
            member.peer.ClearField("metadata_json")  # Ada may change hers; bob's is read above.
        return state
