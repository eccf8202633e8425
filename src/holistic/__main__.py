from holistic.cli.main import main

main()
