public class Get {
	public static void main(String[] urls) throws Exception {
		for (String url : urls)
			new java.net.URL(url).openStream().transferTo(System.out);
	}
}
