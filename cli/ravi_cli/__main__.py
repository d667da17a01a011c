from ravi_cli.main import main

main()
