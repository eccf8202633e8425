from holistic.cli.main import app

app(prog_name="holistic")
