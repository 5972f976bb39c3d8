from indwell.cli import main

main()
