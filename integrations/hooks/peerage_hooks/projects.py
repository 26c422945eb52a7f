"""The project of a folder is the name of the Git repository that holds it."""

from pathlib import Path

MAX_PROJECT_CHARS = 200


def project_at(cwd: str) -> str:
    for folder in (Path(cwd), *Path(cwd).parents):
        if (git := folder / ".git").exists():
            return _repository(git).name.removesuffix(".git")[:MAX_PROJECT_CHARS]
    return ""


def _repository(git: Path) -> Path:
    """A worktree's .git is a file that points into the repository that it was made from."""
    if git.is_file():
        own = Path(git.read_text("utf-8", "replace").removeprefix("gitdir:").strip())
        if own.parent.name == "worktrees":
            shared = (git.parent / own).resolve().parents[1]
            return shared.parent if shared.name.startswith(".") else shared
    return git.parent
