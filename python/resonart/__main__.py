from resonart.cli import main

main()
