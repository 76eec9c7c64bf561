from photic.cli.app import main

main()
