if [ "$REPLAYER_ROUND" = 1 ]; then echo "The disk is full."; else echo "It is tikv-1."; fi
