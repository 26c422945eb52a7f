from peerage_cli.main import app

app(prog_name="peerage")
