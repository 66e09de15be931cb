from hourhand.cli.main import main

main()
